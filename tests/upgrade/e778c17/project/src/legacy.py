def legacy():
    return "LEGACY_BODY"
