"""GLSL for text and rounded boxes, in the form that `shaders.py` describes."""

# Pieces of one texture, each at its own size.
PIECES = """
layout(location = 0) in vec4 box;  // its bottom left corner, and its size
layout(location = 1) in vec4 source;  // that corner in the texture
out vec2 spot;
void main() {
    vec2 offset = (quad_corner() * 0.5 + 0.5) * box.zw;
    spot = source.xy + offset;
    gl_Position = on_screen(box.xy + offset);
}
// fragment
uniform sampler2D picture; in vec2 spot; out vec4 pixel;
void main() { pixel = texelFetch(picture, ivec2(spot), 0); }"""

# Each is filled from the left as far as `style.z` of the way, and is dim beyond.
BOX = """
layout(location = 0) in vec4 box;
layout(location = 1) in vec4 fill_paint;
layout(location = 2) in vec4 rim_paint;
layout(location = 3) in vec4 style;  // the corners' radius, the rim's width, how full it is
out vec2 offset; flat out vec4 fill; flat out vec4 rim; flat out vec4 form; flat out float end;
void main() {
    vec2 reach = (box.zw - box.xy) / 2.0;
    offset = quad_corner() * (reach + 0.5);
    fill = fill_paint; rim = rim_paint;
    form = vec4(reach, min(style.x, min(reach.x, reach.y)), style.y);
    float past_the_ends = float(style.z >= 1.0) - float(style.z <= 0.0);
    end = (2.0 * style.z - 1.0) * (reach.x - style.y) + past_the_ends;
    gl_Position = on_screen(box.xy + reach + offset);
}
// fragment
in vec2 offset; flat in vec4 fill; flat in vec4 rim; flat in vec4 form; flat in float end;
out vec4 pixel;
void main() {
    vec2 past = abs(offset) - form.xy + form.z;
    float depth = form.z - length(max(past, 0.0)) - min(max(past.x, past.y), 0.0) + 0.5;
    vec4 empty = vec4(mix(rim.rgb, fill.rgb, 0.12) + 0.12, rim.a);
    pixel = mix(empty, fill, clamp(end - offset.x + 0.5, 0.0, 1.0));
    pixel = mix(rim, pixel, form.w > 0.0 ? clamp(depth - form.w, 0.0, 1.0) : 1.0);
    pixel.a *= clamp(depth, 0.0, 1.0);
}"""
