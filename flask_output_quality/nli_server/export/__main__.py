"""The process that `store` starts for one export. If the model is unusable, it prints why."""

import sys
from pathlib import Path

from flask_output_quality.nli_server import UnusableModel

from .convert import convert

if __name__ == "__main__":
    model, folder, precision, kind = sys.argv[1:]
    try:
        convert(model, Path(folder), precision, is_nli=kind == "nli")
    except UnusableModel as error:
        print(error)
        sys.exit(1)
