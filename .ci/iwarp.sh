# Sourced by the iWARP steps, with $root set and $work naming a directory for logs.
. "$root/.ci/common"
trap '(($? == 0)) || tail -n 15 "$work"/*.log >&2; finish' EXIT

# start NAME READY COMMAND...: runs it in the background until it has printed READY. Its id is $!.
start() {
  local log=$work/$1.log ready=$2
  shift 2
  "$@" >"$log" 2>&1 &
  background+=($!)
  await "$log says '$ready'" eval 'grep -qs "$ready" "$log" || ! kill -0 $!'
  grep -q "$ready" "$log" || fail "$* did not start"
}

# expect_engine ENGINE REASON COMMAND...: a ping that must use this engine, and log that reason.
expect_engine() {
  local engine=$1 reason=$2 log=$work/ping-$1.log
  shift 2
  "$@" --count 20 --size 20k --json >"$log" 2>&1 || fail "$*"
  grep -Eq "\"engine\": ?\"$engine\"" "$log" || fail "$* did not use $engine"
  grep -q "$reason" "$log" || fail "$* did not say '$reason'"
  echo "ok: $engine for ${*: -1}${reason:+ ($reason)}"
}

# expect_pipe SIZE COMMAND...: a pipe, which is a duplex Flux call, that must return its input.
expect_pipe() {
  local size=$1 input=$scratch/input
  shift
  head -c "$size" /dev/urandom >"$input"
  "$@" <"$input" | cmp - "$input" || fail "$* with $size bytes"
  echo "ok: $size bytes there and back through ${*: -1}"
}

start_capture() {
  start capture 'File:' dumpcap -q -B 64 -i "$1" -f tcp -w "$work/capture.pcapng"
  capture=$!
}

decode() {
  # A client's port may be one that tshark knows for another protocol, and TCP may reorder.
  tshark -r "$work/capture.pcapng" \
    -o tcp.try_heuristic_first:TRUE -o tcp.reassemble_out_of_order:TRUE "$@" 2>"$work/tshark.log"
}

# check_capture OPCODE...: every TCP byte must be MPA with a good CRC, and each opcode must occur.
check_capture() {
  local sent framed fpdus good opcode
  sleep 1 # The kernel hands over its last block of packets on a timer.
  kill "$capture"
  wait "$capture"
  read -r sent framed fpdus < <(decode -T fields -e tcp.stream -e tcp.srcport -e tcp.seq -e tcp.len \
    -e iwarp_mpa.pdlength -e iwarp_mpa.ulpdulength | awk -F '\t' '
      $4 > 0 && $3 + $4 - 1 > end[$1, $2] { end[$1, $2] = $3 + $4 - 1 }
      $5 != "" { framed += 20 + $5 }
      { for (n = split($6, sizes, ","); n > 0; n--) { framed += int((sizes[n] + 5) / 4) * 4 + 4; fpdus++ } }
      END { for (flow in end) sent += end[flow]; print sent + 0, framed + 0, fpdus + 0 }')
  ((fpdus > 0 && sent == framed)) || fail "tshark found MPA in $framed of $sent bytes"
  good=$(decode -O iwarp_mpa | grep -c 'Good CRC32' || true)
  ((good == fpdus)) || fail "only $good of $fpdus FPDUs have a good CRC"
  [[ -z $(decode -Y '_ws.malformed || _ws.expert.severity == error') ]] || fail "tshark found malformed packets"
  decode -T fields -e iwarp_rdma.opcode | tr , '\n' | sort -u >"$work/opcodes"
  for opcode in "$@"; do
    grep -Eqx "(0x0*)?$opcode" "$work/opcodes" || fail "the capture has no RDMAP opcode $opcode"
  done
  echo "ok: tshark decodes all $sent bytes, as $fpdus FPDUs with good CRCs"
}
