import pytest

import irt_core as irt
from tests.linking.pilots import SHORT, answers, changed, true_items


@pytest.fixture(scope="session")
def pair():
    """Pooled fits with q4 to q15 in common. The first's persons have mean 0.8 and SD 1.3 on the
    second's scale, and find q4 and q5 harder."""
    items = true_items()
    first = answers(changed(items, [4, 5], 1.2), 800, 0.8, 1.3, seed=1, which=slice(16))
    second = answers(items, 800, seed=2, which=slice(4, None))
    return tuple(irt.fit(x, sampling=SHORT, cores=1) for x in (first, second))
