def kept():
    return "COUPON_KEPT_BODY"


def dropped():
    return "COUPON_DROPPED_BODY"
