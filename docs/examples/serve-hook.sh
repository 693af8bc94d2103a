#!/bin/sh
# A wire: hook whose cluster is `leadercheck serve`, which must be on the PATH.
#
#   leadercheck test --target 'wire:sh docs/examples/serve-hook.sh' --runs 20
#
# Until `close` it keeps its files in ./serve-hook.state, so run one suite a folder.
set -eu
state=serve-hook.state

# Pipes are opened with <>, which does not wait for the other end.
begin() {
  mkdir "$state"
  mkfifo "$state/commands" "$state/answers" "$state/end"
  (
    leadercheck serve --catch-up --elr "$1" --release "$LEADERCHECK_RELEASE" 0<>"$state/commands" >"$state/answers" &
    read -r _ || true
    kill $!
  ) 0<>"$state/end" &
  read -r address <"$state/answers"
  echo "$address" >"$state/address"
}

end() {
  [ -d "$state" ] || return 0
  echo 1<>"$state/end"
  rm -r "$state"
}

# send succeeds if serve accepts the scenario command.
send() {
  { echo "$*" 1<>"$state/commands"; read -r answer; } <"$state/answers"
  [ "$answer" = ok ]
}

case $1 in
reset) end; begin "${2#elr=}" ;;
# The bootstrap address answers for every broker.
start) send restart "$2" || send join "$2" ${3:+"rack=$3"}; cat "$state/address" ;;
kill | stop) send "$1" "$2" ;;
pause) send isolate "$2" ;;
resume) send heal "$2" ;;
close) end ;;
*) exit 2 ;;
esac
