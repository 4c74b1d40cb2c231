function totals = Scan(f, start, array)
    % SCAN  Every total of F(total, element) along the first axis.
    totals = gathered(running_totals(f, start, array));
end
