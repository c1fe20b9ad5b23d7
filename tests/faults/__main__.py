"""`make faults`: the full trial. `test_trial.py` runs a short one."""

import argparse
import shutil
import tempfile
from pathlib import Path

from tests.faults.trial import run_trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--faults", type=int, default=50)
parser.add_argument("--records", type=int, default=5_000_000)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
folder = Path(tempfile.mkdtemp(prefix="siftstream-faults-"))
print(f"If the trial fails, its logs stay in {folder}.", flush=True)
run_trial(folder, options.faults, options.records, options.seed)
shutil.rmtree(folder)
