"""GLSL for the painter. Each program is its vertex shader, `// fragment`, and its fragment shader.

Positions arrive in pixels from the middle of the screen, and edges are smoothed by their distance
from each pixel, so no multisampling is needed.
"""

VERSION = "#version 330 core\n"
VERTEX_HEAD = """
uniform vec2 half_screen;
uniform float density;  // of the framebuffer's pixels, in which a point's size is given
vec4 on_screen(vec2 pixels) { return vec4(pixels / half_screen, 0.0, 1.0); }
vec2 quad_corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0; }
"""

ROUND_INPUT = """
layout(location = 0) in vec4 disc;  // centre, radius, and a ring's width or a sprite's layer
layout(location = 1) in vec4 heading;
layout(location = 2) in vec4 paint;  // which a sprite does without
flat out vec4 colour; flat out vec4 form;
"""
# A point is several times quicker than a quad without a GPU, but serves only for small things.
AS_POINT = """
void main() {
    colour = paint; form = vec4(disc.zw, heading.xy);
    gl_PointSize = (2.0 * disc.z + 1.0) * density;
    gl_Position = on_screen(disc.xy);
}"""
# The colour of a plain body at some pixels from its centre: lit from above, with a darker rim and
# a chevron that points the way it faces. Its middle has its own colour.
BODY_COLOUR = """
vec3 body_colour(vec3 paint, vec2 offset, float radius, vec2 heading) {
    float size = clamp(radius * 0.25 - 0.5, 0.0, 1.0);
    float curve = clamp(2.5 * length(offset) / radius - 1.5, 0.0, 1.0);
    float lift = 0.22 * size * curve * dot(offset, vec2(-0.4, 0.9)) / radius;
    vec3 lit = mix(paint, vec3(step(0.0, lift)), abs(lift));
    float rim = clamp(length(offset) - radius + max(0.11 * radius, 1.0) + 0.5, 0.0, 1.0);
    float ahead = dot(offset, heading), aside = abs(dot(offset, vec2(-heading.y, heading.x)));
    float along = 0.14 * radius - abs(ahead + aside - 0.58 * radius) * 0.7071;
    float chevron = clamp(min(along, (ahead - aside) * 0.7071 + 0.36 * radius) + 0.5, 0.0, 1.0);
    vec3 ink = dot(paint, vec3(0.3, 0.6, 0.1)) > 0.28 ? paint * 0.14 : mix(paint, vec3(1.0), 0.8);
    return mix(mix(lit, ink, chevron * clamp(radius - 1.5, 0.0, 1.0)), ink, 0.5 * rim * size);
}
"""
_DISC_SHADING = (
    "\n// fragment"
    + BODY_COLOUR
    + """
flat in vec4 colour; flat in vec4 form; out vec4 pixel;
void shade(vec2 offset) {
    float depth = form.x - length(offset) + 0.5;
    float cover = clamp(depth, 0.0, 1.0);
    if (form.y > 0.0) cover -= clamp(depth - form.y, 0.0, 1.0);
    bool is_body = form.zw != vec2(0.0);
    vec3 paint = is_body ? body_colour(colour.rgb, offset, form.x, form.zw) : colour.rgb;
    pixel = vec4(paint, colour.a * cover);
}
"""
)
_DISC_AS_QUAD = """
out vec2 offset;
void main() {
    offset = quad_corner() * (disc.z + 0.5);
    colour = paint; form = vec4(disc.zw, heading.xy);
    gl_Position = on_screen(disc.xy + offset);
}"""
SHADE_QUAD = "in vec2 offset; void main() { shade(offset); }"
_SHADE_DOT = """
void main() { shade((gl_PointCoord - 0.5) * vec2(1.0, -1.0) * (2.0 * form.x + 1.0)); }"""

DISC = ROUND_INPUT + _DISC_AS_QUAD + _DISC_SHADING + SHADE_QUAD
DOT = ROUND_INPUT + AS_POINT + _DISC_SHADING + _SHADE_DOT

# A dot too small to show which way it faces.
TINY_DOT = """
layout(location = 0) in vec4 disc;
layout(location = 2) in vec4 paint;
flat out vec4 colour;
void main() {
    colour = paint;
    gl_PointSize = 2.0 * disc.z * density;
    gl_Position = on_screen(disc.xy);
}
// fragment
flat in vec4 colour; out vec4 pixel;
void main() {
    vec2 offset = gl_PointCoord - 0.5;
    pixel = vec4(colour.rgb, colour.a * clamp(2.0 - 6.0 * dot(offset, offset), 0.0, 1.0));
}"""

LINE = """
layout(location = 0) in vec4 ends;
layout(location = 1) in vec4 paint;
layout(location = 2) in vec4 style;  // half the width, length of a dash or 0
out vec2 offset; flat out vec4 colour; flat out vec3 form;
void main() {
    vec2 span = ends.zw - ends.xy;
    float reach = length(span) / 2.0;
    vec2 along = reach > 0.0 ? normalize(span) : vec2(1.0, 0.0);
    offset = quad_corner() * (vec2(reach, 0.0) + style.x + 0.5);
    colour = paint; form = vec3(reach, style.xy);
    gl_Position = on_screen(ends.xy + span / 2.0 + mat2(along, -along.y, along.x) * offset);
}
// fragment
in vec2 offset; flat in vec4 colour; flat in vec3 form; out vec4 pixel;
void main() {
    float away = length(vec2(max(abs(offset.x) - form.x, 0.0), offset.y));
    float dash = form.z > 0.0 ? step(fract((form.x - offset.x) / form.z / 2.0), 0.55) : 1.0;
    pixel = vec4(colour.rgb, colour.a * dash * clamp(form.y - away + 0.5, 0.0, 1.0));
}"""

FLAT = """
layout(location = 0) in vec2 point;
void main() { gl_Position = on_screen(point); }
// fragment
uniform vec4 colour; out vec4 pixel;
void main() { pixel = colour; }"""

_STRETCHED = """
layout(location = 0) in vec4 box;
out vec2 spot;
void main() {
    spot = quad_corner() * 0.5 + 0.5;
    gl_Position = on_screen(mix(box.xy, box.zw, spot));
}"""
IMAGE = (
    _STRETCHED
    + """
// fragment
uniform sampler2D picture; in vec2 spot; out vec4 pixel;
void main() { pixel = texture(picture, spot); }"""
)

# The picture is multiplied by `kept`, and `added` is added. A texel holds the light that is not
# ambient and shows through the fog, and how clear of fog it is.
_SHADE = """
layout(location = 0) in vec4 box;
layout(location = 1) in vec4 even;  // the texel that fills it, if one does
uniform vec4 shaded;  // the box that the texture fills
uniform vec3 unlit; uniform vec3 gain; uniform vec3 glow; uniform vec3 fog;
out vec2 spot; flat out vec4 only; flat out mat4x3 style;
void main() {
    vec2 corner = mix(box.xy, box.zw, greaterThan(quad_corner(), vec2(0.0)));
    spot = (corner - shaded.xy) / (shaded.zw - shaded.xy); only = even;
    style = mat4x3(unlit, gain, glow, fog);
    gl_Position = on_screen(corner);
}
// fragment
flat in mat4x3 style;  // since without a GPU, a uniform is slow to read for each pixel
layout(location = 0, index = 0) out vec4 added;
layout(location = 0, index = 1) out vec4 kept;
void shade(vec4 texel) {
    added = vec4(style[3] * (1.0 - texel.a) + style[2] * texel.rgb, 1.0);
    kept = vec4(style[0] * texel.a + style[1] * texel.rgb, 1.0);
}
"""
SHADE = (
    _SHADE
    + """
uniform sampler2D texels; in vec2 spot;
void main() { shade(texture(texels, spot)); }"""
)
EVEN_SHADE = _SHADE + "flat in vec4 only; void main() { shade(only); }"

# What an eye sees, as a beam of light.
_CONE = """
layout(location = 0) in vec4 corner;  // and its offset from the eye, in ranges ahead and leftwards
layout(location = 1) in vec4 paint;
layout(location = 2) in vec4 sides;  // the sine and cosine of half its angle, and 1 if it is 360°
uniform vec4 shaded;  // the box that the shade fills
out vec2 offset; out vec2 spot; flat out vec4 colour; flat out vec3 form;
void main() {
    offset = corner.zw; colour = paint; form = sides.xyz;
    spot = (corner.xy - shaded.xy) / (shaded.zw - shaded.xy);
    gl_Position = on_screen(corner.xy);
}
// fragment
in vec2 offset; flat in vec4 colour; flat in vec3 form; out vec4 pixel;
void shine(float clarity) {
    float away = max(length(offset), 1e-6);
    vec2 way = vec2(offset.x, abs(offset.y)) / away;
    float from_side = way.x * form.y + way.y * form.x > 0.0 ? way.x * form.x - way.y * form.y : 1.0;
    float softness = form.y > 0.0 ? min(0.6 * form.x, 0.16) : 0.16;
    float beam = max(smoothstep(-0.15 * softness, softness, from_side), form.z);
    float near = 1.0 - min(away, 1.0);
    beam *= (0.3 + 0.7 * near * near) * smoothstep(0.0, 0.1, near) * clarity;
    pixel = vec4(mix(colour.rgb, vec3(1.0), 0.45 * near * near * near) * colour.a * beam, 1.0);
}
"""
CONE = _CONE + "void main() { shine(1.0); }"
FOGGED_CONE = (
    _CONE
    + """
uniform sampler2D texels; in vec2 spot;
void main() { shine(texture(texels, spot).a); }"""
)
