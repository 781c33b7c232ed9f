import http.client

import pytest

from kg import SafetyKgError
from kg.web.security import MAX_FORM_MEGABYTES, MAX_UPLOAD_MEGABYTES
from kg.web.server import create_policy


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "workbench.example"])
def test_address_beyond_loopback_needs_a_token(host):
    with pytest.raises(SafetyKgError, match="KG_TOKEN"):
        create_policy(host, None, ())
    assert create_policy(host, "secret", ()).token == "secret"


def test_command_refuses_another_host_name_without_a_token(run_kg):
    result = run_kg("serve", "--allow-host", "kg.example", "--port", "0", expected_status=1, env={"KG_TOKEN": ""})
    assert "KG_TOKEN" in result.stderr


def test_command_reports_a_port_in_use(run_kg, client):
    assert "--port" in run_kg("serve", "--port", client.base_url.port, expected_status=1).stderr


@pytest.mark.parametrize(
    ("header", "without_token", "with_token"),
    [
        ("localhost:8000", True, True),
        ("[::1]:8000", True, True),
        ("192.0.2.7:8000", False, True),
        ("KG.example", False, True),
        ("127.0.0.1.other.example", False, False),
        ("localhost@other.example", False, False),
        ("", False, False),
    ],
)
def test_host_header_policy(header, without_token, with_token):
    assert create_policy("127.0.0.1", None, ()).is_host_allowed(header) == without_token
    assert create_policy("0.0.0.0", "secret", ["kg.example"]).is_host_allowed(header) == with_token


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_unknown_host_and_cross_origin_requests_are_refused(client, headers, status):
    assert client.get("/reports", headers=headers).status_code == status
    assert client.post("/edits/apply", headers=headers).status_code == status
    assert client.workbench.job is None


def test_link_from_another_site_opens_with_a_strict_policy(client):
    response = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert response.status_code == 200
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in response.headers["Content-Security-Policy"]
    assert response.headers["Cache-Control"] == "no-store"


def test_token_guards_every_route_but_health_and_login(serve, example_graph):
    from kg.web.app import _list_routes

    client = serve(example_graph, "sécret")
    for route in _list_routes():
        if route.path not in ("/health", "/login") and not route.path.startswith("/static"):
            assert client.request("POST" if "POST" in route.methods else "GET", route.path).status_code == 401
    assert client.get("/health").text == "ok"
    for url in ("/login", "/static/missing.css"):
        assert "153" not in client.get(url).text
    assert client.post("/login", data={"token": "wrong"}).status_code == 400
    assert client.get("/reports").status_code == 401

    login = client.get("/reports?with=leak", headers={"Accept": "text/html"})
    response = client.post("/login", data={"token": "sécret", "next": login.url.params["next"]})
    assert response.url.raw_path == b"/reports?with=leak"
    assert "EX-" in response.text
    assert "HttpOnly" in response.history[0].headers["Set-Cookie"]


def test_bearer_token_is_accepted(serve, example_graph):
    client = serve(example_graph, "secret")
    statuses = [client.get("/", headers={"Authorization": f"Bearer {t}"}).status_code for t in ("secret", "other")]
    assert statuses == [200, 401]


@pytest.mark.parametrize("url", ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example"])
def test_redirect_stays_in_the_workbench(client, url):
    assert client.post("/edits/discard", data={"return": url}, follow_redirects=False).headers["Location"] == "/"


@pytest.mark.parametrize(("path", "limit"), [("/upload", MAX_UPLOAD_MEGABYTES), ("/draft", MAX_FORM_MEGABYTES)])
def test_large_body_is_refused_before_it_is_sent(client, path, limit):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
    connection.request("POST", path, headers={"Content-Length": str(limit * 10**6 + 1)})
    response = connection.getresponse()
    assert (response.status, f"{limit} MB" in response.read().decode()) == (413, True)
    connection.close()


def test_body_of_unknown_length_is_refused(client):
    assert client.post("/upload", content=iter([b"data"])).status_code == 411
