import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gad_bench.core.errors import InputError
from gad_bench.data.locate import locate

CONTENT = bytes(range(256)) * 1000


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("GAD_BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GAD_BENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Type", "text/html" if self.path == "/page" else "application/zip")
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            if self.path in ("/whole", "/cut"):
                self.wfile.write(CONTENT[:1000])
                time.sleep(0.1)
                self.wfile.write(CONTENT[1000:] if self.path == "/whole" else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}", requests
        http.shutdown()


def test_callers_at_once_share_one_whole_download(server, capsys):
    address, requests = server
    with ThreadPoolExecutor(4) as pool:
        contents = list(pool.map(lambda _: locate("tu/X.zip", f"{address}/whole").read_bytes(), range(4)))
    assert contents == [CONTENT] * 4 and requests == ["/whole"]
    assert "X.zip: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("page", ["gone", "cut", "page"])
def test_a_bad_download_leaves_nothing_and_says_where_to_put_the_file(server, tmp_path, page):
    with pytest.raises(InputError, match=f"Could not download {server[0]}/{page} .* Put it at .*tu/X.zip"):
        locate("tu/X.zip", f"{server[0]}/{page}")
    assert not list(tmp_path.rglob("*X.zip"))


def test_the_data_folder_comes_first(server, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/X.zip").touch()
    assert locate("X.zip", f"{server[0]}/whole") == tmp_path / "data/X.zip" and not server[1]
