def zone(address):
    return "SHIPPING_ZONE_BODY"


def fee(weight):
    return "SHIPPING_FEE_BODY"
