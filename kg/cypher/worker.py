"""The process that runs one user's query: a pickled `Request` in, a pickled `Result` or error message out."""

import faulthandler
import pickle
import sys
from importlib import import_module

from kg.cypher.request import Request
from ontology.errors import SafetyKgError

ORPHAN_TIMEOUT_SECONDS = 10


def main() -> None:
    request: Request = pickle.load(sys.stdin.buffer)
    # If the parent is killed, this ends the process. Unlike a Python thread, it does not need the GIL.
    faulthandler.dump_traceback_later(request.timeout + ORPHAN_TIMEOUT_SECONDS, exit=True)
    try:
        response = import_module(f"kg.cypher.{request.engine}_query").run_query(request)
    except SafetyKgError as error:
        response = str(error)
    pickle.dump(response, sys.stdout.buffer)


if __name__ == "__main__":
    main()
