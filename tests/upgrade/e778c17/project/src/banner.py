def banner():
    return "BANNER_BODY"
