"""The local web page. It reaches the daemon only through the public sockets.

server      the web server, and the once-a-second round of looking for changes
access      who may use it: the address, the key, and the checks on each request
board       the state that every open page is kept up with
monitor     what the daemon is doing, and what it has heard
api         what a page can ask for
library     the words, takes and commands, as the page shows them
recording   guided enrolment and practice
commands    changes to the commands, saved only when the daemon would accept them
rewrite     those changes as edits to the YAML text
static/     the page itself: `app.js` is the map
"""
