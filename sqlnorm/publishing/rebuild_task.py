"""The task that writes a published table again from the site's own files, without some columns."""

from dataclasses import dataclass, replace

from sqlnorm.normalize.plan import Plan
from sqlnorm.publishing.manifest import PublishedTable
from sqlnorm.publishing.task import TableTask
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source


@dataclass(frozen=True, kw_only=True)
class RebuildTask(TableTask):
    """Makes the table `published` again, with all its columns but the dropped ones."""

    published: PublishedTable

    def _columns_to_publish(self, source: Source, workspace: Workspace) -> list[str]:
        # The reference would add a column that was dropped earlier, if it can be NULL.
        return [name for name in self.published.column_names if not self.privacy.drops(name)]

    def _redacted(self, made: PublishedTable, plan: Plan) -> PublishedTable:
        # Visitors are told how the table differs from the dump, not from the site's earlier files.
        original = replace(
            made, reference=self.published.reference, findings=self.published.findings
        )
        return super()._redacted(original, plan)
