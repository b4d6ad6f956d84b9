from annotation.admin import items, labels, leases, targets

__all__ = ["items", "labels", "leases", "targets"]
