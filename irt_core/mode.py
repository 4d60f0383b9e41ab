"""Whether this server is one person's or a class's."""

import os

# In the environment, so that the server's workers inherit it.
JOIN_CODE = "IRT_WORKBENCH_JOIN_CODE"


def join_code() -> str:
    """Empty unless a class is being served."""
    return os.environ.get(JOIN_CODE, "")
