"""covey against its peers, in one run and on the same threads, with the answers checked."""

import os

# These pin OpenBLAS to older code, which would slow the peers. It reads them when NumPy loads.
for _setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_setting, None)
