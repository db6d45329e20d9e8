"""DXF drawings. These modules need ezdxf, so they are imported only to read one."""
