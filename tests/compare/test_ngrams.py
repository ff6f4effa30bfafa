import zlib
from collections import Counter

from hypothesis import example, given
from hypothesis import strategies as st

from limen.identity.ngrams import gram_batches, gram_counts

TEXTS = st.lists(st.text(max_size=12) | st.text("ab é語😀", max_size=12), max_size=6)


def plain_crcs(text):
    spans = [(i, i + n) for n in (3, 4, 5) for i in range(len(text) - n + 1)]
    return [zlib.crc32(text[i:j].encode()) for i, j in spans]


@given(TEXTS, st.integers(1, 40))
@example(["", "a", "", "é語😀ab", "ab"], 3)
def test_every_gram_has_zlibs_crc_and_its_own_string(texts, batch):
    found = Counter()
    for grams in gram_batches(texts, batch):
        found.update(zip(grams.owner.tolist(), grams.crc.tolist(), strict=True))
    assert found == Counter((i, crc) for i, text in enumerate(texts) for crc in plain_crcs(text))


@given(TEXTS, st.sampled_from([2, 18, 30, 32]))
def test_counts_are_by_bucket_and_string(texts, bits):
    counts = gram_counts(texts, bits)
    for i, text in enumerate(texts):
        part = slice(counts.starts[i], counts.starts[i + 1])
        found = list(zip(counts.bucket[part].tolist(), counts.count[part].tolist(), strict=True))
        assert found == sorted(Counter(crc % 2**bits for crc in plain_crcs(text)).items())
