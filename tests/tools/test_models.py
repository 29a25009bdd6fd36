# SPDX-License-Identifier: LGPL-2.1-or-later
"""Models by name: the folder of -m, and downloads from a server on the loopback interface."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PIL import Image
from tool import program, run_tool

pytestmark = pytest.mark.long


class Handler(BaseHTTPRequestHandler):
    """The first part of the path says how the server behaves."""

    def do_GET(self):
        _, behaviour, location = self.path.split("/", 2)
        body = self.server.model
        self.server.requests.append(self.path)
        if behaviour == "absent":
            self.send_error(404)
            return
        self.send_response(302 if behaviour == "redirect" else 200)
        if behaviour == "redirect":
            body = b""
            self.send_header("Location", f"/good/{location}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:100], "wrong": body[::-1]}.get(behaviour, body))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(doubler):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model, server.requests = doubler.read_bytes(), []
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def cached(tmp_path):
    return tmp_path / "gst-vkfilters" / "models" / "doubler.onnx"


@pytest.fixture
def run_with_server(tmp_path, server):
    def run(behaviour, *arguments, status=0):
        return run_tool(
            *arguments,
            status=status,
            launcher=[program("VKF_TEST_TOOL_WITH_TEST_MODEL")],
            GST_VKF_MODELS_URL=f"http://127.0.0.1:{server.server_port}/{behaviour}/",
            VKF_TEST_MODEL_SHA256=hashlib.sha256(server.model).hexdigest(),
            XDG_CACHE_HOME=str(tmp_path),
            # GObject 2.74 leaks 48 bytes when it disposes of souphttpsrc's session. LeakSanitizer's
            # stack trace ends at g_malloc (), so a suppression would match every GLib allocation.
            LSAN_OPTIONS="detect_leaks=0",
        )

    return run


@pytest.mark.quick
def test_download_follows_a_redirect_and_happens_once(run_with_server, server, cached):
    result = run_with_server("redirect", "--fetch", "doubler")
    assert result.stdout == f"{cached}\n"
    assert "CC0-1.0" in result.stderr
    assert cached.read_bytes() == server.model
    assert server.requests == ["/redirect/v1/doubler.onnx", "/good/v1/doubler.onnx"]

    assert run_with_server("absent", "--fetch", "doubler").stdout == f"{cached}\n"
    assert "downloaded" in run_with_server("absent", "--list-models").stdout
    assert len(server.requests) == 2


@pytest.mark.full
def test_upscaling_replaces_a_broken_file_in_the_cache(run_with_server, server, cached, tmp_path):
    cached.parent.mkdir(parents=True)
    cached.write_bytes(server.model[:-1])
    Image.new("RGB", (35, 21), "red").save(tmp_path / "in.png")
    result = run_with_server(
        "good", "-i", tmp_path / "in.png", "-o", tmp_path / "out.png", "-n", "doubler"
    )

    assert result.stdout.startswith("Device: ")
    assert Image.open(tmp_path / "out.png").getcolors() == [(70 * 42, (255, 0, 0))]


@pytest.mark.parametrize(
    ("behaviour", "cause"), [("cut", "connection"), ("wrong", "SHA-256"), ("absent", "404")]
)
def test_failed_download_leaves_nothing(run_with_server, cached, behaviour, cause):
    result = run_with_server(behaviour, "--fetch", "doubler", status=1)
    assert cause in result.stderr
    assert result.stdout == ""
    assert not list(cached.parent.iterdir())


def test_offline_error_gives_the_address_and_the_folder(tmp_path, cached):
    arguments = ["-i", Path(__file__), "-o", tmp_path / "out.png"]
    message = run_tool(*arguments, status=1, XDG_CACHE_HOME=str(tmp_path)).stderr
    assert "cannot be reached" in message
    assert "http://127.0.0.1:9/v0.2.5.0/realesr-general-x4v3.pth" in message
    assert str(cached.parent) in message


def test_names_in_a_folder(tmp_path, doubler):
    for name in ("mine.ONNX", "realesr-animevideov3-x2.param", "realesr-animevideov3-x4.param"):
        shutil.copy(doubler, tmp_path / name)

    def fetch(*arguments):
        return Path(run_tool("-m", tmp_path, "--fetch", *arguments).stdout.strip()).name

    assert fetch("mine") == fetch("mine.ONNX") == "mine.ONNX"
    assert fetch("realesr-animevideov3", "-s", 2) == "realesr-animevideov3-x2.param"
    assert fetch("realesr-animevideov3") == "realesr-animevideov3-x4.param"
    assert "\nmine " in run_tool("-m", tmp_path, "--list-models").stdout
    assert "--list-models" in run_tool("-m", tmp_path, "--fetch", "other", status=1).stderr
