from tests.support.mobile import android, programs

__all__ = ["android", "programs"]
