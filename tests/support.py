import os

import pytest


def skip_unless_ci(reason):
    """Skip a test whose prerequisite is missing; CI provides every prerequisite, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
