-- erfc(sqrt(u)) of a column u above 0, which DuckDB lacks: its series near zero, and Craig's integral in the tail.
case
    when u < 2 then 1 - list_sum(
        list_transform(range(40), lambda i: exp((i + 0.5) * ln(u) - u - lgamma(i + 1.5)))
    )
    else list_avg(list_transform(range(200), lambda i: exp(-u / pow(sin((i + 0.5) * pi() / 400), 2))))
end
