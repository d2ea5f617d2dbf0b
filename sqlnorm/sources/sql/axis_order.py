"""Which spatial reference systems MySQL 8 reads with the latitude first, and stores swapped."""

from sqlnorm.native.scan import BadRow

# The geographic ones in MySQL 9's information_schema.st_spatial_reference_systems. A span may
# include numbers that no system has.
_LATITUDE_FIRST = """
    3819-3824 3889 3906 4001-4025 4027-4036 4041-4047 4052-4054 4075-4081 4120-4216 4218-4326 4463
    4470 4475-4483 4490 4555-4558 4600-4646 4657-4765 4801-4811 4813-4821 4823-4824 4901-5013 5132
    5228-5233 5246 5252 5264 5324 5340 5354 5360 5365 5371-5381 5393 5451 5464-5467 5489 5524-5527
    5546 5561 5593 5681 5886 6135 6207 6311 6318-6325 6365 6668 6706 6783 6881-6883 6892-6894 6983
    6990 7073 7136-7139 7373 7683-7686 7798 7844 7881 7886 8042-8043 8086 8232-8255 8351 8427-8431
    8449 8545 8685 8818 8860-8900 8907 8972-9019 9053-9140
"""
_BOUNDS = [span.split("-") for span in _LATITUDE_FIRST.split()]
_SPANS = [range(int(bounds[0]), int(bounds[-1]) + 1) for bounds in _BOUNDS]
# Users may define other numbers, and later releases may add some.
_KNOWN = (range(1), range(2000, 9141), range(20_000, 32_767))


def has_latitude_first(srid: int) -> bool:
    """Whether a system's first axis is the latitude. Raises BadRow if only its server knows."""
    if not any(srid in known for known in _KNOWN):
        raise BadRow("axis-order")
    return any(srid in span for span in _SPANS)
