"""A change set as a script for psql."""

import pyarrow as pa

from sqlnorm.changes import scripts
from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.changes.postgres import STAGING, PostgresChangeSql, add_key_if_published
from sqlnorm.changes.records import RECORDS
from sqlnorm.dialects import postgres
from sqlnorm.dialects.postgres import do_block
from sqlnorm.dialects.postgres_keys import RESTORE_KEYS, validate_keys
from sqlnorm.runtime.files import Output


class PostgresChangeWriter(scripts.ChangeScriptWriter):
    """Writes a script for psql that applies the changes in one transaction."""

    quote_text = staticmethod(postgres.quote_text)
    options_if_complete = "options::jsonb - 'topped_up'"
    options_if_incomplete = f"jsonb_set({options_if_complete}, '{{allow_incomplete}}', 'true')"

    def __init__(self, header: ChangeSetHeader, out: Output) -> None:
        super().__init__(header, out)
        self._table = postgres.quote_name(postgres.fit_name(header.table))
        out.write(postgres.SCRIPT_OPENING.encode())
        self.write_statements(
            add_key_if_published(RECORDS),
            f"LOCK TABLE {self._table} IN SHARE ROW EXCLUSIVE MODE",
            PostgresChangeSql(header, self._table).create_staging,
            f"COPY {STAGING} FROM stdin",
        )

    def write(self, changes: pa.RecordBatch) -> None:
        self.out.write(postgres.copy_rows(changes.select(self.header.schema.names)))

    def finish(self, header: ChangeSetHeader) -> None:
        sql = PostgresChangeSql(header, self._table)
        self.out.write(postgres.END_OF_COPY)
        self.write_statements(self._require_base(header, sql))
        if header.updated:
            check = f"IF {sql.has_triggers} THEN RAISE '{scripts.FIRES_TRIGGERS}'; END IF;"
            self.write_statements(do_block(f"BEGIN {check} END"))
        self.write_statements(
            sql.tune_planner,
            sql.suspend_keys,
            sql.save_added_columns,
            self._delete_and_count(header, sql),
            sql.insert,
            sql.finish,
            RESTORE_KEYS,
            "SET LOCAL enable_hashjoin TO DEFAULT",
            validate_keys([self._table]),
            self.update_record(header),
        )
        self.out.write(postgres.SCRIPT_ENDING.encode())

    def _require_base(self, header: ChangeSetHeader, sql: PostgresChangeSql) -> str:
        fingerprint = self.recorded_fingerprint()
        return do_block(f"""DECLARE held text; BEGIN
            IF {sql.has_cascades} THEN RAISE '{scripts.CASCADES}'; END IF;
            IF to_regclass('{RECORDS}') IS NOT NULL THEN held := {fingerprint}; END IF;
            IF held IS NULL THEN RAISE '{scripts.NOT_LOADED}'; END IF;
            IF held = '{header.base}' THEN RETURN; END IF;
            IF held = '{header.result}' THEN RAISE '{scripts.ALREADY_APPLIED}'; END IF;
            RAISE '{scripts.OTHER_BASE}'; END""")

    def _delete_and_count(self, header: ChangeSetHeader, sql: PostgresChangeSql) -> str:
        return do_block(f"""DECLARE removed bigint; BEGIN {sql.delete};
            GET DIAGNOSTICS removed = ROW_COUNT;
            IF removed <> {header.removed} THEN RAISE '{scripts.ROWS_CHANGED}'; END IF; END""")
