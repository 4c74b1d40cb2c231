function decibels = cfar(power)
    % Each cell of a radar return against the mean of those on both sides, past one guard cell.
    cells = 16;
    before = MExtract(power, -cells - 1, 1, Size(power), cells);
    after = MExtract(power, 2, 1, Size(power), cells);
    decibels = Map(@(cell, a, b) 10 * log10(2 * cells * cell / (Sum(a) + Sum(b))), power, before, after);
end
