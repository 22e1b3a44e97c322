import pytest

from tests.servers import codes


def preview(server, content, **options):
    return server.http.post("/preview", content=content, params=options)


def test_a_preview_says_how_a_table_is_read_and_stores_nothing(server):
    before = server.http.get("/models").json()
    lines = ["Sales report", "id;city;size;note", *(f"{i};Oslo;{i},5;" for i in range(1, 30))]
    reply = preview(server, "\n".join([*lines[:2], "0;;;", *lines[2:]])).json()
    assert (reply["rows"], reply["table"]["delimiter"]) == (30, ";")
    assert reply["table"]["header_line"] == 2
    types = [column["type"] for column in reply["table"]["columns"]]
    assert types == ["identifier", "category", "number", "empty"]
    assert reply["first"] == {"city": [None, *["Oslo"] * 4], "size": [None, 1.5, 2.5, 3.5, 4.5]}
    assert "column_ignored" in codes(reply)
    assert server.http.get("/models").json() == before


def test_a_preview_gives_ranges_and_shows_the_columns_that_are_left_out(server):
    rows = [f"c{i % 25},2025-01-{i % 28 + 1:02},{i}%,{('no', 'Yes')[i % 2]}" for i in range(75)]
    reply = preview(server, "\n".join(["customer_id,day,share,paid", *rows])).json()
    columns = {column["name"]: column for column in reply["columns"]}
    assert (reply["time"], reply["group"]) == ("day", "customer_id")
    assert [columns["share"][key] for key in ("low", "high", "unit")] == [0, 0.74, "%"]
    assert columns["day"]["high"] - columns["day"]["low"] == 27
    assert columns["customer_id"]["first"] == ["c0", "c1", "c2", "c3", "c4"]
    assert [name for name in columns if columns[name]["boolean"]] == ["paid"]


def test_a_date_that_training_would_not_use_cannot_fail_a_preview(server):
    reply = preview(server, "when,x\n01/03/2025,1\n02/03/2025,5\n").json()
    assert reply["columns"][-1]["first"] == ["01/03/2025", "02/03/2025"]


@pytest.mark.parametrize("content", ["1,5\n2,7\n4,6\n", "a,y\n1,5\n2,7\n4,6\n", "[[1,5],[3,7]]"])
def test_a_preview_names_the_columns_as_training_does(server, api, content):
    names = [column["name"] for column in preview(server, content).json()["table"]["columns"]]
    assert api.train(content.encode(), target=names[-1])["features"] == names[:-1]


def test_a_column_that_cannot_be_read_can_be_left_out_of_a_preview(server):
    content = "x\ty\n1,250\t5\n2,500\t10\n"
    assert preview(server, content).json()["code"] == "ambiguous_number"
    assert preview(server, content, ignore="x").json()["first"] == {"y": [5, 10]}


@pytest.mark.parametrize("content", [b"", b"a,b\n", b"\0\1\2", b"{"])
def test_a_preview_of_no_table_is_refused(server, content):
    assert preview(server, content).status_code == 422


def test_the_page_allows_only_its_own_scripts(server):
    policy = server.http.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy


def test_an_unchanged_file_is_not_sent_again(server):
    tag = server.http.get("/web/plotly.min.js").headers["etag"]
    assert server.http.get("/web/plotly.min.js", headers={"If-None-Match": tag}).status_code == 304


@pytest.mark.parametrize("name", ["absent.js", "..%2Fsettings.py", "%2e%2e"])
def test_only_the_pages_own_files_are_served(server, name):
    assert server.http.get(f"/web/{name}").status_code == 404
