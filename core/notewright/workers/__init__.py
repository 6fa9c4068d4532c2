"""Long work: on threads, and with progress bars."""

from notewright.workers.progress import console, progress_bar
from notewright.workers.threads import cores, map_ahead, use_one_blas_thread

__all__ = ["console", "cores", "map_ahead", "progress_bar", "use_one_blas_thread"]
