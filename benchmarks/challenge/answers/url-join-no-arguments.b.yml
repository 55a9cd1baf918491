edits: []
tests:
  test/empty-edges.js: |
    var assert = require('assert');
    var urljoin = require('../lib/url-join');

    describe('url join with few or no parts', function () {
      it('should return an empty string for an empty argument list', function () {
        assert.strictEqual(urljoin.apply(null, []), '');
      });

      it('should return an empty string for a frozen empty array', function () {
        assert.strictEqual(urljoin(Object.freeze([])), '');
      });

      it('should return an empty string for an empty arguments object', function () {
        function forward () { return urljoin(arguments); }
        assert.strictEqual(forward(), '');
      });

      it('should return an empty string when every part is empty', function () {
        assert.strictEqual(urljoin(''), '');
        assert.strictEqual(urljoin(['']), '');
        assert.strictEqual(urljoin('', ''), '');
      });

      it('should keep the parts after an empty first part', function () {
        assert.strictEqual(urljoin('', 'a', 'b'), 'a/b');
        assert.strictEqual(urljoin(['', 'a', 'b']), 'a/b');
      });

      it('should keep a single part', function () {
        assert.strictEqual(urljoin('a'), 'a');
        assert.strictEqual(urljoin(['/']), '/');
      });

      it('should still reject parts that are not strings', function () {
        [undefined, null, 0, false, {}].forEach(function (part) {
          assert.throws(function () { urljoin(part); }, TypeError);
          assert.throws(function () { urljoin([part]); }, TypeError);
        });
      });
    });
