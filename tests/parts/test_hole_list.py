import pytest

from inspector.errors import UnusableError
from tests.parts.samples import places, read

SIZE = {"length_mm": 2400, "width_mm": 400}


@pytest.mark.parametrize(
    "text",
    [
        "x,y,diameter,depth\n1200.5,37,5,12\n670.833,37,2.5,\n",
        "\ufeffX;Y;Diameter;Depth\r\n1200,5;37;5;12\r\n670,833;37;2,5;\r\n",
        "Holes, side left\n\n;;;\nX (mm);Y [mm];Ø;DEPTH_MM;\n\n1.200,5;37;5;-12;\n670,833;37;2,5\n",
        'note, dia, y, x, depth\n"a, b", 5, 37, "1,200.5", 12\n, 2.5, 37, 670.833, 0\n,,,,\n',
        "sep=\t\nx\ty\tdiameter\tdepth\n1 200,5\t37\t5\t12\n670,833\t37\t2,5\t",
        "x,y,diameter,depth\ncm,[mm],mm,-\n120.05,37,5,12\n67.0833,37,2.5,\n",
        "x_cm,y_cm,diameter,depth\n120.05,3.7,5,12\n67.0833,3.7,2.5,\n",
    ],
)
def test_as_people_save_it(tmp_path, text):
    holes = read(tmp_path, "a.CSV", text, **SIZE).templates[0].holes
    found = [(h.x_mm, h.y_mm, h.diameter_mm, h.depth_mm) for h in holes]
    assert found == [(1200.5, 37, 5, 12), (670.833, 37, 2.5, None)]


def test_size_faces_and_edge_bores(tmp_path):
    text = """length,width,thickness,x,y,z,diameter,depth,face
        20,10,0.75,1,2,0,0.25,through,
        ,,,2,2,0,0.25,0.5,Bottom
        ,,,20,2,0.3,0.25,1,
        """
    file = read(tmp_path, "a.csv", text, units="inch")
    part = file.templates[0]
    assert (part.length_mm, part.width_mm, part.thickness_mm) == (508, 254, 19.05)
    assert [(h.face, h.through) for h in part.holes] == [("top", True), ("bottom", False)]
    assert (places(file), file.edge_bores) == ([(25.4, 50.8), (50.8, 50.8)], 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10,20,5\n", "header"),
        ("x,y,diameter\n", "no row"),
        ("x,y,diameter\n10,20,5\n10,5,20,5\n", "line 3: 4 cells.*semicolons"),
        ("x,y,diameter\n10,20\n", "line 2: 2 cells"),
        ("x,y,diameter\n10,,5\n", "line 2: .*empty"),
        ("x,y,diameter\n10,nan,5\n", "line 2: y = 'nan' is not a number"),
        ("x;y;diameter\n1.200;20;5\n", "line 2: x = 1.200 may be 1200"),
        ("x,y,z,diameter\n10,20,9,5\n", "line 2: z = 9"),
        ("x,y,diameter,face\n10,20,5,1\n", "line 2: the face"),
        ("x,y,diameter,qty\n10,20,5,4\n", "line 2: repeats"),
        ("x,y,diameter,op\n10,20,5,ream\n", "line 2: unknown operation"),
        ("part,x,y,diameter\na,10,20,5\nb,10,20,5\n", "line 3: a second part"),
        ("x,y,d,diameter\n10,20,12,5\n", "two columns"),
        ("x,y,diameter,face,side\n10,20,5,bottom,\n", "two columns give face"),
        ("x,y,diameter,count,pitch\n10,20,5,3,\n", "line 2: repeats"),
        ("x,y,diameter,pitch\n10,20,5,32\n", "line 2: repeats"),
        ('x,y,diameter,note\n10,20,5,"long\n42,20,5,b\n', "line 3: .*quote"),
        ("x,y,diameter\n10,-20,5\n42,-20,5\n", "no hole drills the panel of 2400 x 400"),
        ("x,y,diameter\n10,20,5\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, text, message):
    with pytest.raises(UnusableError, match=message):
        read(tmp_path, "a.csv", text, **SIZE)


def test_the_size_is_never_guessed(tmp_path):
    with pytest.raises(UnusableError, match="panel's size"):
        read(tmp_path, "a.csv", "x,y,diameter\n10,20,5\n")


def test_a_note_of_two_lines_and_an_unused_pitch_hide_no_hole(tmp_path):
    text = 'x,y,diameter,count,pitch,note\n10,20,5,1,32,"shelf,\nleft"\n42,20,5,1,32,\n'
    assert places(read(tmp_path, "a.csv", text, **SIZE)) == [(10, 20), (42, 20)]
