from inspector.acquisition.troubles import Trouble, Troubles
from inspector.alarms import Alarms


def test_each_spoiled_scan_needs_its_own_acknowledgement_but_a_lasting_fault_does_not():
    alarms = Alarms()
    troubles = Troubles(alarms)
    for trouble in (Trouble.SENSOR_BOUNCE, Trouble.DISCONNECTED):
        troubles.report(trouble)
        alarms.acknowledge(trouble.code)
        troubles.report(trouble)
    seen = {alarm.code: alarm.acknowledged for alarm in alarms.active()}
    assert seen == {"camera.sensor_bounce": False, "camera.disconnected": True}


def test_a_refused_setting_is_named_without_the_drivers_exception():
    alarms = Alarms()
    said = "Gain: too large : OutOfRangeException thrown in node 'Gain' (file 'Float.h', line 7)"
    reason = Troubles(alarms).report(Trouble.SETTINGS, said)
    (alarm,) = alarms.active()
    assert alarm.message == reason.message == "the camera refused a setting (Gain: too large)"
    assert alarm.detail == said
