"""Splits the titles of an XML dump into a namespace and a title, as the SQL tables have them."""

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.database import SiteInfo
from sqlnorm.model.namespaces import CANONICAL

_CANONICAL_NAMES = {known.name.replace("_", " "): known.id for known in CANONICAL if known.name}
_CANONICAL_NAMES |= {"Image": 6, "Image talk": 7}  # As File was called until 2008.


class TitleSplitter:
    """Splits titles by a wiki's namespace names. The default is the English names."""

    def __init__(self, site: SiteInfo) -> None:
        listed = {known.name: known.id for known in site.namespaces if known.name}
        self.has_names = bool(listed)
        # In a file with a list, an English prefix that it lacks belongs to an article's title.
        names = listed or _CANONICAL_NAMES
        self._prefixes = pa.array([name.encode() for name in names], pa.binary())
        self._numbers = pa.array(names.values(), pa.int64())
        self._named_numbers = pa.array({*names.values(), *_CANONICAL_NAMES.values()}, pa.int64())

    def split(self, full_titles: pa.Array, given: pa.Array) -> tuple[pa.Array, pa.Array]:
        """The namespaces and the bare titles. `given` has the namespaces that the file states."""
        colon_split = pc.split_pattern(
            pc.binary_join_element_wise(full_titles, b"", b":"), ":", max_splits=1
        )
        prefixes = pc.list_element(colon_split, 0)
        has_colon = pc.match_substring(full_titles, ":")
        by_prefix = self._numbers.take(pc.index_in(prefixes, self._prefixes))
        namespaces = pc.coalesce(given, pc.if_else(has_colon, by_prefix, None), 0)
        has_prefix = pc.not_equal(namespaces, 0)
        if self.has_names:  # MediaWiki writes no prefix for a namespace that it no longer has.
            has_prefix = pc.and_(has_prefix, pc.is_in(namespaces, self._named_numbers))
        after_colon = pc.binary_slice(pc.list_element(colon_split, 1), 0, -1)
        titles = pc.if_else(pc.and_(has_prefix, has_colon), after_colon, full_titles)
        namespaces = pc.if_else(full_titles.is_valid(), namespaces, None)
        return namespaces, pc.replace_substring(titles, " ", "_")
