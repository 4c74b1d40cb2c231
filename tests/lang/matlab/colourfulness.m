function out = colourfulness(RGB)
    out = std(double(RGB), 0, 3) .* any(RGB > 150, 3) + all(RGB < 90, 3);
end
