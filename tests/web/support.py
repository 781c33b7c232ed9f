import html
import re
import time


def get_text(response):
    """Return the visible text of a page."""
    return " ".join(html.unescape(re.sub(r"<script.*?</script>|<[^>]+>", "", response.text, flags=re.S)).split())


def wait_for_job(client):
    deadline = time.monotonic() + 120
    while "data-running" in (response := client.get("/progress")).text:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return get_text(response)
