"""Where everything is in the adventure's map."""

# Ground:  . grass   , meadow   * flowers   : path   ~ water   | waterfall   H bridge   c crops
#          + fence   ; cobbles   ^ cliff   S stairs   # rock   _ flagstones   = carpet
# On it:   t torch   b banner   x bones   I pillar   o urn   m tomb   T oak   M maple   C cherry
#          P pine   u bush   r rock   k barrel   W well   L lamp   F campfire   1 2 3 houses
#          B bench   s signpost   @ lily
PLAN = """
    ########################################
    ########################################
    ####b##b########t##bb##t################
    ##o______x#####o_I____I_o###############
    ##________#####__________#####t#########
    ##________#####____==______________#####
    ##_____I__#####____==____#_x_______#####
    ##x_______#####__I_==_I__########__#####
    ##________#####x___==____######b#__#b###
    ##________#########==#########o_______##
    ##_______o#########==#########________##
    #####_########b##t#==#t##b####__m__m__##
    #####_#######o_____==_____o###________##
    ####___#t####______==______###________##
    ####____________I__==__I______________##
    ####x______________==___________m__m__##
    #############______________###________##
    #############___I______I___###x______o##
    #############x____________o#############
    ###################__###################
    ###################SS###################
    ###################SS###################
    ..................#SS#.......~~.........
    .P..P...P..P..P...#SS#..P..P.~~..P..P..P
    P.P...P..,,.P..,P.#SS#.P.,,..~~.P.,P..P.
    ^^^^^^^^^^^^^^^^^^^SS^^^^^^^^||^^^^^^^^^
    ^^^^^^^^^^^^^^^^^^^SS^^^^^^^^||^^^^^^^^^
    P.P.r..,,..........::......u~~~~.r..P..P
    .P....T,,,.......*L::L*.....~~@~..,,..P.
    P..,,....*.........::.......~~~..,,M,..P
    .P,,,,...........,.::s.......~~..*,,,.P.
    P..,,......k..1..,.::,..2..k.~~........P
    .T......C..**.:**..::.**:**..~~*.......P
    P.....*...,,..:::::;;:::::.,.~~....3..P.
    .P.++++++++,.L.:::;;;;;::.L,.~~.k*.:*..P
    P..+cccccc+*..:::;;;W;;;:::::HH:::::..P.
    .P.+cccccc::::::::;;;;;::::::HH::::....P
    P..+cccccc:::.*,.::;;;::.L*.~~~..,,,.T..
    .T.+cccccc+.,,,..*:::::*,,.~~~@~~.,,...P
    P..++++++++,.:B::..::.*,,~~~~~~~~~*...P.
    .P..*..,,.M.:::::::::..C~~@~~~~~~~~....P
    P..,,,..*...::F:::.::..*~~~~~~~@~~~u..P.
    .P.,,T,..u..,:::.,.::.,,.~~@~~~~~~..,..P
    P...,,......*..,,.L::,,,*..~~~~~.*,,T.P.
    .P.....P...T..r....::..u.,,...r...,,...P
    P..P.P...P....P.T.++++...T.P...P...P.P..
    .P..P..P...P.P..P......P.P..P..P..P.P..P
"""

# Objects, by class: a name, a column and a row of the plan, and properties. A door is two wide.
OBJECTS: dict[str, list[tuple[str, float, float, dict[str, str | bool]]]] = {
    "door": [
        ("gate", 19, 26, {"locked": True, "sheet": "portcullis"}),
        ("crypt door", 33, 8, {"locked": True, "sheet": "door"}),
        ("portcullis", 19, 11, {"locked": True, "sheet": "portcullis"}),
    ],
    "villager": [
        ("Elder Maud", 16, 34, {"sheet": "elder", "day": "porch, well, fireside"}),
        ("Warden Bram", 20.3, 27.3, {"sheet": "guard", "day": "post, signpost, post, square"}),
        ("Odo", 7, 36, {"sheet": "farmer", "day": "cabbages, carrots, well, log"}),
        ("Pip", 18, 38, {"sheet": "child", "day": "yard, bridge, cherry tree, square"}),
        ("Nessa", 27, 37, {"sheet": "fisher", "day": "shore, cottage, bridge, shore"}),
    ],
    "hen": [("", 12, 35, {}), ("", 14, 37, {}), ("", 11, 33, {})],
    "crate": [("", 5, 11, {}), ("", 25, 5, {}), ("", 28, 6, {})],
    "heart": [("", 8, 3, {}), ("", 37, 16, {}), ("", 31, 6, {})],
}
BEATS: list[tuple[str, str, list[tuple[float, float]]]] = [  # a class, a sheet, and a line to walk
    ("monster", "skeleton", [(14.5, 13), (24.5, 13), (24.5, 16), (14.5, 16)]),
    ("monster", "skeleton", [(36.5, 10), (36.5, 16.5), (33.5, 16.5), (33.5, 10)]),
    ("monster", "bat", [(2.5, 4), (2.5, 9)]),
    ("monster", "bat", [(7, 4), (9, 6)]),
    ("monster", "bat", [(15.5, 5), (22.5, 6)]),
    ("ambush", "skeleton", [(17.5, 17), (17.5, 13), (14.5, 16)]),
    ("ambush", "skeleton", [(21.5, 17), (21.5, 13), (24.5, 16)]),
]
AREAS = {  # a class, and the first column and row, the width and the height
    "stairs": ("terrain", 19, 20, 2, 6),
    "yard": ("marker", 12, 35, 5, 3),
}
MARKERS = {
    "start": (22, 34.6),
    "mouth": (19.5, 26),
    "depths": (19.5, 19),
    "chest": (5.5, 3),
    "ember": (19.5, 4),
    "porch": (15, 33),
    "well": (18.6, 35),
    "fireside": (15.6, 41),
    "log": (12.5, 40.6),
    "post": (20.3, 27.3),
    "signpost": (20.4, 31),
    "square": (22.5, 36.5),
    "cabbages": (5, 35),
    "carrots": (8, 38),
    "keyhole": (33.5, 9),
    "bridge": (29.5, 35.5),
    "cherry tree": (22, 41),
    "shore": (26, 37.7),
    "cottage": (35, 34.2),
}
