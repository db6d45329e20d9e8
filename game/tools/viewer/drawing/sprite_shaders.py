"""GLSL for sprites, in the form that `shaders.py` describes.

One program draws pictures and plain shapes alike, so that they can be in any order. Without a GPU
every branch is paid for, so each mixture of them has a program of its own.
"""

from enum import IntEnum
from functools import cache

from footfall.game.tools.viewer.drawing import shaders

RIM = 0.3  # of the way from a fixture's colour to white


class Shape(IntEnum):
    """What a sprite is drawn as."""

    PICTURE = 0
    DISC = -1
    DIAMOND = -2
    BOX = -3


_VARYING = """
flat {0} vec4 paint;  // a shape's colour, or a picture's place in the atlas
flat {0} vec4 extent;  // half its width and height in pixels, its shape, and its opacity
flat {0} vec4 axes;  // unit vectors to the right and upwards
"""
_VERTEX = (
    """
layout(location = 0) in vec4 place;  // its centre, its shape and its opacity
layout(location = 1) in vec4 sides;  // from there to the middle of its right edge, and of its top
layout(location = 2) in vec4 source;
"""
    + _VARYING.format("out")
    + """
void pass_on() {
    paint = source;
    extent = vec4(length(sides.xy), length(sides.zw), place.zw);
    axes = sides / max(extent.xxyy, 1e-6);
}"""
)
_AS_QUAD = """
out vec2 offset;
void main() {
    pass_on();
    offset = quad_corner() * (extent.xy + 1.0);
    gl_Position = on_screen(place.xy + mat2(axes) * offset);
}"""
# A point's `axes` are as long as it is wide, and upside down, as its coordinates are.
_AS_POINT = """
void main() {
    pass_on();
    vec2 reach = place.z == -1.0 ? extent.xy : abs(sides.xy) + abs(sides.zw);  // a disc is round
    float width = 2.0 * max(reach.x, reach.y) + float(place.z < 0.0);
    axes *= vec4(width, -width, width, -width);
    gl_PointSize = width * density;
    gl_Position = on_screen(place.xy);
}"""
_FRAGMENT = "\n// fragment" + _VARYING.format("in") + "out vec4 pixel;"
# `offset` is in pixels from its centre, along its own axes, and `heading` is a unit vector.
_OF_QUAD = "in vec2 offset; void main() { vec2 heading = axes.xy;"
_OF_POINT = """
void main() {
    vec2 offset = (gl_PointCoord - 0.5) * mat2(axes), heading = normalize(axes.xy) * vec2(1, -1);"""

# Enlarged, texels are blended only just where they meet, which is crisp and does not shimmer.
# An upright picture has hard edges, so that two side by side show no seam.
_PICTURE = """
uniform sampler2D atlas; uniform float texel;
vec4 picture(vec2 offset, vec2 heading) {
    vec2 scale = 2.0 * extent.xy / paint.zw, spot = (offset + extent.xy) / scale;
    vec2 depths = extent.xy - abs(offset);
    float depth = min(depths.x, depths.y), cover = step(-0.01, depth);
#if IS_CRISP
    vec2 seam = floor(spot + 0.5);
    spot = seam + clamp((spot - seam) * max(scale * scale, 1.0), -0.5, 0.5);
    if (abs(heading.x * heading.y) > 1e-5) cover = clamp(depth + 0.5, 0.0, 1.0);
#endif
    spot = clamp(spot, vec2(0.5), paint.zw - 0.5);
    return texture(atlas, (paint.xy + spot) * texel) * (cover * extent.w);
}"""
_DISC = """
vec4 disc(vec2 offset, vec2 heading) {
    vec2 upright = mat2(heading, -heading.y, heading.x) * offset;
    vec3 colour = body_colour(paint.rgb, upright, extent.x, heading);
    return vec4(colour, 1.0) * (paint.a * clamp(extent.x - length(offset) + 0.5, 0.0, 1.0));
}"""
_DIAMOND = """
vec4 diamond(vec2 offset, vec2 heading) {
    float depth = (extent.x - abs(offset.x) - abs(offset.y)) * 0.7071 + 0.5;
    float rim = clamp(2.0 - depth, 0.0, 1.0) * clamp((extent.x - 3.0) / 3.0, 0.0, 0.6);
    return vec4(paint.rgb * (1.0 - rim), 1.0) * (paint.a * clamp(depth, 0.0, 1.0));
}"""
_BOX = f"""
vec4 box(vec2 offset, vec2 heading) {{
    vec2 depths = extent.xy - abs(offset) + 0.5;
    float depth = min(depths.x, depths.y), rim = {RIM} * clamp(2.5 - depth, 0.0, 1.0);
    return vec4(mix(paint.rgb, vec3(1.0), rim), 1.0) * (paint.a * clamp(depth, 0.0, 1.0));
}}"""
# Each defines a function that is named after its shape.
_SHADING = {
    Shape.PICTURE: _PICTURE,
    Shape.DISC: shaders.BODY_COLOUR + _DISC,
    Shape.DIAMOND: _DIAMOND,
    Shape.BOX: _BOX,
}


@cache
def program_for(shapes: tuple[Shape, ...], *, as_points: bool, is_crisp: bool) -> str:
    """The program that draws sprites of these shapes. Its colours have alpha multiplied in."""
    *others, last = shapes
    choices = (f"extent.z == {it.value}.0 ? {it.name.lower()}(offset, heading) : " for it in others)
    return "\n".join(
        [
            _VERTEX + (_AS_POINT if as_points else _AS_QUAD) + _FRAGMENT,
            f"#define IS_CRISP {is_crisp:d}",
            *(_SHADING[shape] for shape in shapes),
            _OF_POINT if as_points else _OF_QUAD,
            f"pixel = {''.join(choices)}{last.name.lower()}(offset, heading); }}",
        ]
    )
