import re
from contextlib import contextmanager

import pytest

from cdmix.cli.flags import with_flags
from cdmix.runtime.errors import InputError


@contextmanager
def refused(pattern):
    """Expect an InputError that matches, as the command line words it."""
    with pytest.raises(InputError) as caught:
        yield
    assert "--" not in re.sub("'.*'", "", str(caught.value))
    assert re.search(pattern, with_flags(str(caught.value)))
