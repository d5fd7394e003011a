"""Microphones of every kind, and the speaker."""

import os
from contextlib import closing

import numpy as np
import pytest
from live_daemon import write_config
from sound_server import SoundServer, wait_until

from specs_daemon import config, recorder
from specs_daemon.audio import cues, portaudio
from specs_daemon.errors import SpecsError
from specs_daemon.events import Command
from specs_daemon.pipeline import Pipeline

# ALSA's PulseAudio plug-in takes any format, so the capture process is made to meet a USB microphone's refusals.
ONE_FORMAT_ONLY = """
import sounddevice

real_stream, real_devices = sounddevice.RawInputStream, sounddevice.query_devices

def stream(rate, block, device, channels, *arguments, **options):
    if (rate, channels) != ({rate}, {channels}):
        raise sounddevice.PortAudioError("Invalid format")
    return real_stream(rate, block, device, channels, *arguments, **options)

def devices(*arguments):
    if arguments:
        return real_devices(*arguments)
    return [device | dict(max_input_channels={channels}) for device in real_devices()]

sounddevice.RawInputStream, sounddevice.query_devices = stream, devices
"""


def use(server, monkeypatch):
    (server.folder / "sitecustomize.py").write_text(ONE_FORMAT_ONLY.format(rate=server.rate, channels=server.channels))
    monkeypatch.setenv("PYTHONPATH", str(server.folder), prepend=os.pathsep)
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)


def commands_heard(server, settings, model, sounds):
    """`sounds` is the audio to play into each channel."""
    with recorder.record(settings) as microphone:
        microphone.read()
        playing = [server.play(audio, wait=False, channel=channel) for channel, audio in sounds.items()]
        blocks = []
        while any(process.poll() is None for process in playing):
            blocks.append(microphone.read())
        blocks += [microphone.read(), microphone.read_for(0.5)]  # whatever is waiting, and then what is on its way
    events = Pipeline(model, settings).feed(np.concatenate(blocks))
    return [event.command for event in events if isinstance(event, Command)]


@pytest.mark.parametrize(("rate", "channels", "live"), [(44_100, 2, 2), (48_000, 6, 1)])
def test_any_rate_and_channel_count_works_unconfigured(rate, channels, live, tmp_path, monkeypatch, scene, demo_model):
    settings = config.load(write_config(tmp_path, "alice", "commands: [lamp on, lamp off]"))
    with SoundServer(rate, channels) as server:
        use(server, monkeypatch)
        assert commands_heard(server, settings, demo_model, {live: scene("lamp on", margin_s=0.7).audio}) == ["lamp on"]


def test_a_channel_can_be_chosen(tmp_path, monkeypatch, scene, demo_model):
    text = "microphone: studio\nchannel: {}\ncommands: [lamp on, radio off]"
    sounds = {1: scene("lamp on", margin_s=0.7).audio, 5: scene("radio off", margin_s=0.7).audio}
    with SoundServer(channels=6) as server:
        use(server, monkeypatch)
        settings = config.load(write_config(tmp_path, "alice", text.format(5)))
        assert commands_heard(server, settings, demo_model, sounds) == ["radio off"]
        with pytest.raises(SpecsError, match='no channel 7. Set "channel" to 6 or less'):
            commands_heard(server, config.load(write_config(tmp_path, "alice", text.format(7))), demo_model, {})


def test_every_cue_comes_out_of_the_speaker_whole_and_unlike_the_others(monkeypatch):
    with SoundServer(echo=True) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        with closing(cues.Player(None, 50)) as player:
            for cue in cues.CUES:
                player.play(cue)
                ((start, end),) = wait_until(player.sounding)
                assert end - start > sum(seconds for _, seconds in cues.CUES[cue])
            wait_until(lambda: server.cues() == list(cues.CUES))


def named(*names):
    return [{"name": name} for name in names]


def test_a_name_finds_the_same_microphone_after_the_numbers_change():
    after_reboot = named("Webcam: USB Audio (hw:1,0)", "Jabra 410: USB Audio (hw:2,0)", "default")
    for name in ("jabra", "Jabra 410: USB Audio", "Jabra 410: USB Audio (hw:1,0)"):
        assert portaudio.choose(after_reboot, name, "input") is after_reboot[1]


def test_a_whole_name_beats_a_longer_one_and_a_number_tells_twins_apart():
    found = named("sysdefault", "default", "Mic (hw:1,0)", "Mic (hw:2,0)")
    assert portaudio.choose(found, "default", "input") is found[1]
    assert portaudio.choose(found, "Mic (hw:2,0)", "input") is found[3]


@pytest.mark.parametrize(("name", "advice"), [("usb", "Write more"), ("Blue", "Plug it in")])
def test_an_ambiguous_or_unknown_name_lists_the_candidates(name, advice):
    with pytest.raises(SpecsError, match=advice) as raised:
        portaudio.choose(named("Webcam: USB Audio", "Jabra: USB Audio"), name, "input")
    assert "Webcam" in str(raised.value) and "Jabra" in str(raised.value)


def test_a_user_who_may_not_open_the_sound_card_is_told_the_fix(tmp_path, monkeypatch):
    monkeypatch.setattr(portaudio, "SOUND_CARDS", tmp_path)
    with pytest.raises(SpecsError, match="enable-linger"):
        portaudio.choose([], None, "input")
    (tmp_path / "pcmC0D0c").symlink_to(tmp_path / "out of reach, even for root")
    with pytest.raises(SpecsError, match="usermod -aG audio"):
        portaudio.choose([], None, "input")


def test_specs_devices_prints_lines_for_the_configuration(specs):
    with SoundServer() as server:
        lines = specs("devices", env=server.env).stdout.splitlines()
        server.stop()
        assert "No microphone was found" in specs("devices", env=server.env, status=1).stderr
    assert lines == ['microphone: "default"  # used if none is named', 'microphone: "studio"']
