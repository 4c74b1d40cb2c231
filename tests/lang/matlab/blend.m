function out = blend(I, J)
    out = 0.3 * I + J * 0.85 - 20;
end
