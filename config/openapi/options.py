OPENAPI_SETTINGS = {"TITLE": "eirel-judge"}
