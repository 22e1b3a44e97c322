"""The ONNX function that estimates gaps from the other features of their rows."""

# Least squares by Gram-Schmidt, for the rows that have a gap. Each row stacks [distance | unit
# vector] for its gaps, then [its own distance | 0]. Taking each gap's direction out of the whole
# stack leaves, in the last line's second half, how far to move each t.
ESTIMATE_GAPS = """
<opset_import: ["": 20], domain: "fitline">
Infer (t, unknown, distance, moves) => (filled) {
    zero = Constant<value = int64[1] {0}>()
    one = Constant<value = int64[1] {1}>()
    two = Constant<value = int64[1] {2}>()
    last = Constant<value = int64 {-1}>()
    nothing = Constant<value = double {0}>()
    tiny = Constant<value = double {1e-300}>()
    counts = ReduceSum<keepdims = 0>(unknown, one)
    total = ReduceSum<keepdims = 0>(counts)
    some = Greater(total, nothing)
    filled = If(some) <
        else_branch = complete () => (double[N, P] same) { same = Identity(t) },
        then_branch = gaps () => (double[N, P] moved) {
            lacking = Greater(counts, nothing)
            found = NonZero(lacking)
            rows = Transpose(found)
            most = ReduceMax(counts)
            steps = Cast<to = 7>(most)
            marks = GatherND(unknown, rows)
            used, which = TopK(marks, steps)
            picked = Gather(moves, which)
            mask = Unsqueeze(used, two)
            directions = Mul(picked, mask)
            near = GatherND(distance, rows)
            start = GatherND(t, rows)
            still = Mul(start, nothing)
            own = Concat<axis = 1>(near, still)
            line = Unsqueeze(own, one)
            stack = Concat<axis = 1>(directions, line)
            width = Shape<start = 1>(distance)
            trips = Squeeze(steps)
            reduced = Loop(trips, some, stack) <
                body = step (int64 k, bool go, double[G, K, W] old)
                    => (bool again, double[G, K, W] new) {
                    again = Identity(go)
                    at = Unsqueeze(k, zero)
                    pivot = Gather<axis = 1>(old, at)
                    left = Slice(old, zero, width, two)
                    axis = Slice(pivot, zero, width, two)
                    products = Mul(left, axis)
                    dots = ReduceSum(products, two)
                    square = Gather<axis = 1>(dots, at)
                    divisor = Max(square, tiny)
                    shares = Div(dots, divisor)
                    parts = Mul(shares, pivot)
                    new = Sub(old, parts)
                }>
            result = Gather<axis = 1>(reduced, last)
            end = Shape<start = 1>(result)
            change = Slice(result, width, end, one)
            guess = Add(start, change)
            moved = ScatterND(t, rows, guess)
        }>
}
"""
