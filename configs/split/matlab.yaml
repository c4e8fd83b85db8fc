# The rows that MATLAB draws after it has drawn the starting weights.
name: matlab
