from collections.abc import Sequence

import pyarrow as pa

def differences(
    old_batch: pa.RecordBatch,
    new_batch: pa.RecordBatch,
    key: Sequence[str],
    compared: Sequence[str],
) -> tuple[pa.Array, pa.Array, list[int]]: ...
