def rate(region):
    return "TAX_RATE_BODY"


def exempt(item):
    return "TAX_EXEMPT_BODY"
