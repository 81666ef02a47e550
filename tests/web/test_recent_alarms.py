def test_an_alarm_that_is_over_is_listed_with_its_times(station, connect, alarm):
    station.alarms.set("test.brief", "It <b>came</b>", "Wait.", blocking=True)
    station.alarms.clear("test.brief")
    alarm("test.lasting", "It stays")
    client = connect()
    listed = client.get("/api/v1/alarms/recent").json()["alarms"]
    lasting, brief = (entry for entry in listed if entry["code"].startswith("test."))
    assert (lasting["code"], lasting["until"]) == ("test.lasting", None)
    assert (brief["message"], brief["remedy"]) == ("It <b>came</b>", "Wait.")
    assert brief["until"]
    assert len(client.get("/api/v1/alarms/recent?limit=1").json()["alarms"]) == 1
    assert client.get("/api/v1/alarms/recent?limit=201").status_code == 422
