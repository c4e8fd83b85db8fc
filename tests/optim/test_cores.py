import signal
import time
from _thread import interrupt_main
from threading import Event

import pytest
import torch

from annlab.optim.cores import own_threads, spread


@pytest.fixture(autouse=True)
def two_threads():
    count = torch.get_num_threads()
    torch.set_num_threads(2)
    with own_threads():
        yield
    torch.set_num_threads(count)


def test_results_keep_their_order():
    second = Event()
    assert list(spread(lambda work: work(), [lambda: second.wait(30), second.set])) == [True, None]


def test_ctrl_c_is_heard_while_the_threads_work():
    """Like Ctrl-C on Windows, `interrupt_main` does not wake a thread that waits for a lock."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    heard, started, finished = Event(), [], []

    def work(piece):
        started.append(piece)
        if piece == 0:
            time.sleep(0.3)  # until the main thread waits
            interrupt_main()
        heard.wait(30)
        finished.append(piece)

    with pytest.raises(KeyboardInterrupt):
        list(spread(work, range(9)))
    assert not finished
    heard.set()
    list(spread(int, "12"))  # queued behind whatever was not cancelled
    assert set(started) <= {0, 1}
