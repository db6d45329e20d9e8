"""GLSL for sprites, in the form that `shaders.py` describes."""

from footfall.game.tools.viewer.drawing.shaders import AS_POINT, ROUND_INPUT, SHADE_QUAD

_SPRITE_SHADING = """
// fragment
uniform sampler2DArray pictures; uniform float side; flat in vec4 form; out vec4 pixel;
void shade(vec2 offset) {  // from -0.5 to 0.5 across the picture
    pixel = textureLod(pictures, vec3(offset + 0.5, form.y), log2(side / (2.0 * form.x)));
    pixel *= step(max(abs(offset.x), abs(offset.y)), 0.5);
}
"""
_SPRITE_AS_QUAD = """
out vec2 offset;
void main() {
    offset = quad_corner() * 0.5;
    form = vec4(disc.zw, heading.xy);
    mat2 turn = mat2(heading.xy, -heading.y, heading.x);
    gl_Position = on_screen(disc.xy + turn * offset * 2.0 * disc.z);
}"""
# Turned, a sprite that is drawn as a point loses the tips of its corners.
_SHADE_TURNED_DOT = """
void main() {
    vec2 offset = (gl_PointCoord - 0.5) * vec2(1.0, -1.0) * (1.0 + 0.5 / form.x);
    shade(offset * mat2(form.zw, -form.w, form.z));
}"""

SPRITE = ROUND_INPUT + _SPRITE_AS_QUAD + _SPRITE_SHADING + SHADE_QUAD
SPRITE_DOT = ROUND_INPUT + AS_POINT + _SPRITE_SHADING + _SHADE_TURNED_DOT
