-- Edits the file that it is given without saving it, and prints what the language server says.
local patience = 60000
vim.cmd('filetype on')
vim.cmd.edit(arg[1])
assert(vim.wait(patience, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end), 'no server')
local client = vim.lsp.get_clients({ bufnr = 0 })[1]

local function ask(method, pattern)
  assert(vim.fn.search(pattern, 'w') > 0, pattern)
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  -- Neovim sends a pending edit before the request only if it gets the buffer's real number, and not 0.
  local buffer = vim.api.nvim_get_current_buf()
  return assert(client:request_sync('textDocument/' .. method, params, patience, buffer)).result
end

vim.api.nvim_buf_set_lines(0, -1, -1, true, { '    image: {repository: "é😀", tags: "3.0"}' })
assert(vim.wait(patience, function() return #vim.diagnostic.get(0) > 0 end), 'no finding')
local finding = vim.diagnostic.get(0)[1]
local target = ask('definition', 'SITE')[1]
local got = {
  finding = finding.code,
  marked = vim.api.nvim_buf_get_text(0, finding.lnum, finding.col, finding.end_lnum, finding.end_col, {})[1],
  hover = ask('hover', 'replicas').contents.value,
  definition = vim.uri_to_fname(target.uri) .. ':' .. target.range.start.line + 1,
}

vim.api.nvim_buf_set_lines(0, -2, -1, true, { '    image:', '      tag: [', '      rep' })
got.completion = vim.iter(ask('completion', 'rep$').items):map(function(item) return item.label end):join(' ')

client:stop()
vim.wait(patience, function() return vim.lsp.get_client_by_id(client.id) == nil end)
io.stdout:write(vim.json.encode(got))
