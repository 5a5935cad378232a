-- For wrk, from the checkout's root: every request posts the sample photo.
wrk.method = "POST"
wrk.body = io.open("benchmarks/sample.jpg", "rb"):read("*a")
