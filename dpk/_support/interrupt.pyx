"""Lets Ctrl-C stop compiled loops, on the main thread and on a pool's."""

from cpython.exc cimport PyErr_CheckSignals

from threading import local

cdef object this_thread = local()


def stop_when(event):
    """Make the calling thread's compiled loops give up once the event is set."""
    this_thread.event = event


cdef int checkpoint() except -1 nogil:
    with gil:
        PyErr_CheckSignals()
        event = getattr(this_thread, "event", None)
        if event is not None and event.is_set():
            raise InterruptedError("the job was stopped")
    return 0


cdef int refuse_memory(const char* message) except -1 with gil:
    raise MemoryError(message.decode())
