-- Posts the JSON file named after "--"; ends with [requests a second, p99 in ms, failures].
function init(args)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.body = io.open(args[1], "rb"):read("*a")
end

function done(summary, latency)
  local e = summary.errors
  print(string.format("[%f, %f, %d]", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
